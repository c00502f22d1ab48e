import type { FormEvent, ReactNode } from "react";
import type { SubthreadError } from "../../src/index.js";
import { Alert, Button } from "../../src/ui/views/controls.js";
import { Brand } from "../parts/glyph.js";

type Props = { error: SubthreadError; token: string; onToken(token: string): void };

/** Why the console cannot open, and what mends that. It goes by itself once the server answers. */
export function SignIn({ error, token, onToken }: Props): ReactNode {
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    onToken(
      String(new FormData(event.currentTarget).get("token"))
        .trim()
        .replace(/^bearer\s+/i, ""),
    );
  };
  const needsToken = error.code === "unauthorized" || error.code === "forbidden";
  return (
    <main className="gate">
      <div className="panel">
        <Brand />
        <h1>{needsToken ? "Sign in" : "The console cannot open"}</h1>
        {(token || error.code !== "unauthorized") && <Alert message={error.message} />}
        {needsToken || token ? (
          <form onSubmit={submit}>
            <label htmlFor="token">An admin's bearer token</label>
            <input id="token" name="token" type="password" autoComplete="off" required />
            <Button type="submit" variant="primary">
              Open the console
            </Button>
          </form>
        ) : (
          <p className="muted">This page will carry on once that is mended.</p>
        )}
      </div>
    </main>
  );
}
