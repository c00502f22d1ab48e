/** A map's own entry. The name comes from outside, such as from a model, so it must not reach what objects inherit. */
export function lookUp<T>(map: Partial<Record<string, T>> | undefined, name: string): T | undefined {
  return map && Object.hasOwn(map, name) ? map[name] : undefined;
}
