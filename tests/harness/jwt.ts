import { createHmac, type KeyObject, sign } from "node:crypto";

const ALGORITHMS: Record<string, string> = { rsa: "RS256", ec: "ES256", ed25519: "EdDSA" };

/** A JWT that lasts an hour unless `claims` say otherwise. A string signs by HS256, and a private key by its own kind. */
export function signToken(claims: object, key: string | KeyObject, header: object = {}): string {
  const alg = typeof key === "string" ? "HS256" : ALGORITHMS[key.asymmetricKeyType ?? ""];
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const text = `${encode({ alg, typ: "JWT", ...header })}.${encode({ exp: inSeconds(3600), ...claims })}`;
  const signature =
    typeof key === "string"
      ? createHmac("sha256", key).update(text).digest()
      : sign(alg === "EdDSA" ? null : "sha256", Buffer.from(text), { key, dsaEncoding: "ieee-p1363" });
  return `${text}.${signature.toString("base64url")}`;
}

/** A time as claims write it. */
export const inSeconds = (seconds: number): number => Math.floor(Date.now() / 1000) + seconds;
