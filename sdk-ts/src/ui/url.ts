/** Stands for the page, so that a relative address reads the same on a server as in a browser. */
const PAGE = "https://page.invalid";

/** Where an address leads, as a browser reads it. `host` is absent for a relative one. */
export function locate(address: string): { protocol?: string; host?: string } {
  try {
    const { protocol, host, origin } = new URL(address, PAGE);
    return { protocol, host: origin === PAGE ? undefined : host };
  } catch {
    return {};
  }
}

/** Whether an address is a web page or file, and so cannot be a script. */
export function isWeb(address: string): boolean {
  const { protocol } = locate(address);
  return protocol === "https:" || protocol === "http:";
}
