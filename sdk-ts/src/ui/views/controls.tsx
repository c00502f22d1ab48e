"use client";

import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { Icon, type IconName } from "./icon.js";

type ButtonProps = ComponentProps<"button"> & { icon?: IconName; variant?: "primary" | "quiet" };

export function Button({ icon, variant, children, ...props }: ButtonProps): ReactNode {
  return (
    <button type="button" className="st-button" data-variant={variant} {...props}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button that shows only its icon. */
export function IconButton({ label, ...props }: ButtonProps & { icon: IconName; label: string }): ReactNode {
  return <Button className="st-button st-icon-button" variant="quiet" aria-label={label} title={label} {...props} />;
}

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [outcome, setOutcome] = useState<{ icon: IconName; label: string }>();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(undefined), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome({ icon: "check", label: "Copied" });
    } catch {
      setOutcome({ icon: "failed", label: "The browser did not allow copying" });
    }
  };
  return <IconButton icon="copy" label={label} {...outcome} onClick={copy} />;
}

/** Content that may be wider or taller than its place. */
export function Scrollable({ children }: { children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus
    <div className="st-scrollable" tabIndex={0}>
      {children}
    </div>
  );
}

/** One quiet line that opens. Its content is mounted only while it is open. */
export function Disclosure({ summary, children }: { summary: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <div className="st-disclosure">
      <button type="button" className="st-summary" aria-expanded={open} onClick={() => setOpen(!open)}>
        {summary}
        <Icon name="chevron" />
      </button>
      {open && <div className="st-details">{children}</div>}
    </div>
  );
}

/** A labelled piece of a call or a card. */
export function Field({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="st-field">
      <div className="st-label">{label}</div>
      {children}
    </div>
  );
}

/** A failure, announced as it appears, with whatever can be done about it. */
export function Alert({ message, children }: { message: string; children?: ReactNode }): ReactNode {
  return (
    <div className="st-notice" data-tone="danger">
      <Icon name="failed" />
      <span role="alert">{message}</span>
      {children}
    </div>
  );
}
