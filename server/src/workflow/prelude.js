// Runs in the sandbox before a model's script. Its value is all that the host touches, and only JSON crosses over.
(() => {
  const { parse, stringify: write } = JSON;
  // A script that cuts a text may cut a character in two.
  const stringify = (all) => write(all, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const AsyncFunction = (async () => {}).constructor;
  const MAX_ARRAY_LENGTH = 2 ** 24;
  // The lines that the constructor writes above a function's body.
  const HEADER_LINES = 2;

  const waiting = new Map();
  let calls = [];
  let count = 0;
  let end;

  // A replay must take the same path.
  Math.random = () => {
    throw new TypeError("a workflow has no randomness");
  };

  // The compiler does not survive running out of memory, so it runs only once, while there is plenty.
  for (const kind of [() => {}, async () => {}, function* () {}, async function* () {}]) {
    Object.defineProperty(Object.getPrototypeOf(kind), "constructor", { value: undefined });
  }
  for (const name of ["eval", "Function"]) delete globalThis[name];

  // The engine cannot interrupt these, and an array of holes can be vast without taking any memory.
  for (const name of "concat copyWithin flat flatMap join reverse shift slice sort splice unshift".split(" ")) {
    const method = Array.prototype[name];
    Array.prototype[name] = function (...args) {
      if (this.length > MAX_ARRAY_LENGTH) throw new RangeError("the array is too long");
      return method.apply(this, args);
    };
  }

  function childFunction(agent) {
    // Not inside a promise's executor, which would swallow an interrupt.
    return (input) => {
      const args = stringify({ ...(typeof input === "string" ? { task: input } : input), agent });
      const call = Promise.withResolvers();
      waiting.set(count, call);
      calls.push({ id: count++, args });
      return call.promise;
    };
  }

  function describe(error) {
    if (!(error instanceof Error)) return `it threw ${stringify(error)}`;
    const line = /<input>:(\d+)/.exec(error.stack)?.[1] - HEADER_LINES;
    return `${error.name}: ${error.message}${line > 0 ? ` (line ${line})` : ""}`;
  }

  async function run(code) {
    try {
      end = { returned: stringify(await new AsyncFunction(code)()) ?? "" };
    } catch (error) {
      end = { threw: describe(error).slice(0, 2000) };
    }
  }

  return {
    give(json) {
      const { start, resolve, reject } = parse(json);
      if (start) {
        for (const [name, agent] of start.functions) globalThis[name] = childFunction(agent);
        return void run(start.code);
      }
      const { id } = resolve ?? reject;
      const promise = waiting.get(id);
      waiting.delete(id);
      if (resolve) promise.resolve(resolve.result);
      else promise.reject(Object.assign(new Error(), reject.error));
    },
    take() {
      const turn = stringify({ calls, end });
      calls = [];
      return turn;
    },
  };
})();
