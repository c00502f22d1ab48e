import { toError } from "../errors.js";

/** JSON whose strings and keys are all well-formed Unicode: half of a surrogate pair becomes U+FFFD. */
export function toJson(value: unknown): string {
  try {
    // `stringify` escapes a surrogate only when it is alone. An escaped backslash is matched so that it is stepped over.
    return JSON.stringify(value).replace(/\\(?:\\|(ud[89a-f]..))/g, (match, lone) => (lone ? "\ufffd" : match));
  } catch (thrown) {
    throw toError(thrown, "invalid_request", "The value is not JSON");
  }
}
