import { SubthreadError } from "../errors.js";
import type { FilePart } from "../wire.gen.js";
import type { Link } from "./link.js";

const STORED = /^\/v1\/(agents\/[\w-]+\/threads\/[\w%-]+\/files\/\w+)$/;

/** Whether the server holds a part's bytes, so that reading them takes `client.file`. */
export function isStoredFile({ url }: FilePart): boolean {
  return STORED.test(url);
}

/** A file as a part that has no address yet. */
export function describeFile(file: Blob | FilePart): FilePart {
  return "url" in file ? file : { mediaType: file.type, filename: (file as File).name, url: "" };
}

/** A file as a send carries it. */
export async function encodeFile(file: Blob | FilePart): Promise<FilePart> {
  const { mediaType, filename, url } = describeFile(file);
  if ("url" in file) return { mediaType, filename, url };
  const bytes = new Uint8Array(await file.arrayBuffer());
  let binary = "";
  // In slices, since a call takes only so many arguments. Spreading them takes six times as long.
  for (let at = 0; at < bytes.length; at += 8192) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192));
  }
  return { mediaType, filename, url: `data:${mediaType};base64,${btoa(binary)}` };
}

/** It follows no other address, so the token goes only to the server. */
export async function readFile(link: Link, { url }: FilePart): Promise<Blob> {
  const path = STORED.exec(url)?.[1]?.split("/").map(decodeURIComponent);
  if (!path) throw new SubthreadError("invalid_request", "The part is not a stored file.");
  return link.request({ method: "GET", path, binary: true });
}
