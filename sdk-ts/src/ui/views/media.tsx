"use client";

import { type ReactNode, useState } from "react";
import type { FilePart } from "../../index.js";
import { isWeb, locate } from "../url.js";
import { Icon } from "./icon.js";

/** An image that loads after a click, since its address alone can carry a secret to whoever serves it. */
export function GatedImage({ url, name }: { url: string; name?: string }): ReactNode {
  // Consent is to one address, not to whatever takes its place.
  const [allowed, setAllowed] = useState<string>();
  if (!isWeb(url)) return name;
  if (allowed === url) return <img className="st-image" src={url} alt={name || "Image"} referrerPolicy="no-referrer" />;
  return (
    <button
      type="button"
      className="st-chip"
      title={url}
      onClick={(event) => {
        // The image may be a link's label.
        event.preventDefault();
        setAllowed(url);
      }}
    >
      <Icon name="image" />
      <span>{name || "Image"}</span> <small>Load from {locate(url).host ?? "this site"}</small>
    </button>
  );
}

/** A file part. An image shows at once when that asks nothing of another site. */
export function FileView({ part: { url, mediaType, filename } }: { part: FilePart }): ReactNode {
  const { protocol, host } = locate(url);
  const inPage = protocol === "data:" || protocol === "blob:";
  const usable = inPage || isWeb(url);
  if (usable && mediaType.startsWith("image/")) {
    if (host) return <GatedImage url={url} name={filename} />;
    return <img className="st-image" src={url} alt={filename ?? "Attached image"} loading="lazy" />;
  }
  return (
    <a className="st-chip" href={usable ? url : undefined} download={filename ?? ""} target="_blank" rel="noreferrer">
      <Icon name="file" />
      <span>{filename ?? "File"}</span> <small>{mediaType}</small>
    </a>
  );
}
