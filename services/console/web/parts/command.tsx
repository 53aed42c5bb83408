// A shell command, with a button that copies it.
import { Check, Copy } from "lucide-react";
import { useState } from "react";

export function Command({ text }: { text: string }) {
  const [copied, setCopied] = useState<string>();
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <div className="command">
      <pre>{text}</pre>
      {isSecureContext && (
        <button
          type="button"
          className="icon"
          aria-label={copied === text ? "Copied" : "Copy"}
          onClick={copy}
        >
          {copied === text ? <Check /> : <Copy />}
        </button>
      )}
    </div>
  );
}
