// The top of a page, which also names its tab.
import { type ReactNode, useEffect } from "react";

export function Heading({ title, lead, children }: { title: string; lead?: string; children?: ReactNode }) {
  useEffect(() => {
    document.title = `${title} · Casebook`;
  }, [title]);
  return (
    <div className="heading">
      <div className="grow">
        <h1>{title}</h1>
        {lead && <p className="muted">{lead}</p>}
      </div>
      {children}
    </div>
  );
}
