"use client";

import { type MouseEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { type FilePart, isStoredFile } from "../../index.js";
import { useFile } from "../../react/index.js";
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

/** A file part. An image shows at once when that asks nothing of another site. A document is read when it is clicked. */
export function FileView({ part }: { part: FilePart }): ReactNode {
  const { mediaType, filename } = part;
  const isStored = isStoredFile(part);
  const isImage = isStored ? /^image\/(png|jpeg|gif|webp)$/.test(mediaType) : mediaType.startsWith("image/");
  const [isWanted, setIsWanted] = useState(false);
  const { url, error } = useFile(!isStored || isImage || isWanted ? part : undefined);
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (isWanted && url) link.current?.click();
  }, [isWanted, url]);

  const { protocol, host } = locate(url ?? "");
  const inPage = protocol === "data:" || protocol === "blob:";
  const href = url && (inPage || isWeb(url)) ? url : undefined;
  if (href && isImage) {
    if (host) return <GatedImage url={href} name={filename} />;
    return <img className="st-image" src={href} alt={filename ?? "Attached image"} loading="lazy" />;
  }
  const onClick = (event: MouseEvent): void => {
    if (href) return;
    event.preventDefault();
    setIsWanted(!error);
  };
  return (
    <a
      ref={link}
      className="st-chip"
      href={href ?? (isStored ? "#" : undefined)}
      download={filename ?? ""}
      target="_blank"
      rel="noreferrer"
      onClick={onClick}
    >
      <Icon name={error ? "failed" : "file"} />
      <span>{filename ?? "File"}</span> <small>{error?.message ?? mediaType}</small>
    </a>
  );
}
