// The set-up of the Vitest project `postgres`: one server, on which `createDatabase` makes schemas.
import type { TestProject } from "vitest/node";
import { testPostgres } from "../../scripts/postgres.js";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl?: string;
  }
}

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const postgres = await testPostgres();
  project.provide("postgresUrl", postgres.url);
  return postgres.close;
}
