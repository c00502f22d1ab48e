import { Webhook } from "standardwebhooks";
import { createError, messageOf } from "../errors.js";

/** A Standard Webhooks secret, or `false` to take unsigned calls on loopback. An unset one refuses every call. */
export type Secret = string | undefined | false;

/** Twice the server's own limit on a message, since a call may carry an input and an output. */
const MAX_BODY_BYTES = 16 << 20;

/** The JSON of a request that the server signed within the last five minutes. Any other request throws. */
export async function verifyRequest(request: Request, secret: Secret): Promise<unknown> {
  if (secret !== false && !secret) throw new Error("The secret is not set, so no call can be verified.");
  const webhook = secret && new Webhook(secret.trim());
  const body = await readBody(request);
  try {
    if (webhook) return webhook.verify(body, Object.fromEntries(request.headers));
    // Any site's page can post to localhost, but the server sends no Origin.
    if (request.headers.has("origin")) throw new Error("It came from a browser");
    // So that `false` cannot slip into production, where calls are signed.
    if (request.headers.has("webhook-signature")) throw new Error("It is signed, so give the handler the secret");
    return JSON.parse(body);
  } catch (cause) {
    throw createError({ code: "unauthorized", message: `The call is refused: ${messageOf(cause)}.` }, { status: 401 });
  }
}

function readBody(request: Request): Promise<string> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) return output.enqueue(chunk);
      throw createError(
        { code: "payload_too_large", message: "The body is over the limit of 16 MiB." },
        { status: 413 },
      );
    },
  });
  return new Response(request.body?.pipeThrough(bounded)).text();
}
