// A source file beside the text that tours it, or over the text where there is no room. It takes the keyboard's
// focus, and gives it back to the link when it closes.
import { X } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import { Link, useLocation } from "wouter";
import { Loaded } from "../parts/states.tsx";
import { Code } from "./code.tsx";
import { useSource } from "./source.ts";

export function Viewer({ path }: { path: string }) {
  const [page, navigate] = useLocation();
  const dialog = useRef<HTMLDialogElement>(null);
  const close = () => navigate(page);

  useLayoutEffect(() => {
    const { current } = dialog;
    const link = path ? document.activeElement : null;
    if (matchMedia("(min-width: 1100px)").matches) current?.show();
    else current?.showModal();
    // The text has just been laid out at another width.
    const keepInView = () => link instanceof HTMLAnchorElement && link.scrollIntoView({ block: "center" });
    keepInView();
    return () => {
      current?.close();
      requestAnimationFrame(keepInView);
    };
  }, [path]);

  return (
    <dialog
      ref={dialog}
      className="viewer"
      aria-label={path}
      onCancel={close}
      onKeyDown={({ key }) => key === "Escape" && close()}
    >
      <div className="row">
        <code className="grow">{path}</code>
        <button type="button" className="icon" aria-label="Close the file" onClick={close}>
          <X />
        </button>
      </div>
      <Loaded answer={useSource(path)}>
        {(source) =>
          "text" in source ? (
            <Code key={path} text={source.text} language={path.split(".").at(-1) ?? ""} numbered />
          ) : (
            <ul className="scrolls">
              {source.files.map((file) => (
                <li key={file}>
                  <Link href={`${page}?file=${file}`}>{file.slice(path.length + 1)}</Link>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </dialog>
  );
}
