"use client";

import { useContext, useEffect, useState } from "react";
import { isStoredFile } from "../client/files.js";
import type { SubthreadError } from "../errors.js";
import type { FilePart } from "../wire.gen.js";
import { AppContext } from "./context.js";

/** Neither is present while the file loads. */
export type UseFileResult = { url?: string; error?: SubthreadError };

/** An address that `<img>` or `<a download>` can use. A stored file is read with the token, and freed on unmount. */
export function useFile(part: FilePart | undefined): UseFileResult {
  const client = useContext(AppContext)?.client;
  const stored = part && isStoredFile(part) ? part.url : undefined;
  const [loaded, setLoaded] = useState<UseFileResult & { stored: string }>();
  useEffect(() => {
    if (!stored) return;
    let url: string | undefined;
    let mounted = true;
    client?.file({ url: stored, mediaType: "" }).then(
      (blob) => {
        if (!mounted) return;
        url = URL.createObjectURL(blob);
        setLoaded({ stored, url });
      },
      (error) => mounted && setLoaded({ stored, error }),
    );
    return () => {
      mounted = false;
      setLoaded(undefined);
      if (url) URL.revokeObjectURL(url);
    };
  }, [client, stored]);
  if (!stored) return { url: part?.url || undefined };
  return loaded?.stored === stored ? loaded : {};
}
