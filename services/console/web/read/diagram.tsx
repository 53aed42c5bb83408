// A Mermaid diagram, as an image: its own styles then need no exception from the content security policy.
import { renderMermaidSVG } from "beautiful-mermaid";
import { useMemo } from "react";
import { useTheme } from "../shell/theme.ts";

/** A wider one would be shrunk until it could not be read, so it is drawn from the top down instead. */
const MAX_PIXELS = 1100;
const COLOURS = {
  light: {
    bg: "#ffffff",
    fg: "#1c2427",
    muted: "#56636a",
    accent: "#0f766e",
    surface: "#eef7f5",
    border: "#8fbab4",
  },
  dark: {
    bg: "#171d20",
    fg: "#e4eaec",
    muted: "#9eabb1",
    accent: "#4fd1c0",
    surface: "#17302e",
    border: "#3d6c66",
  },
};

export default function Diagram({ text }: { text: string }) {
  const theme = useTheme();
  const svg = useMemo(() => {
    const draw = (source: string) =>
      renderMermaidSVG(source, { ...COLOURS[theme], font: "Arial", padding: 16 });
    const drawn = draw(text);
    const isWide = Number(/width="([\d.]+)"/.exec(drawn)?.[1]) > MAX_PIXELS;
    // The library would fetch its font from a third party.
    return (isWide ? draw(text.replace("flowchart LR", "flowchart TB")) : drawn).replace(
      /@import url\(.*?\);/g,
      "",
    );
  }, [text, theme]);
  return (
    <figure className="diagram">
      <img src={`data:image/svg+xml,${encodeURIComponent(svg)}`} alt="A diagram. Its text follows." />
      <details>
        <summary>The diagram as text</summary>
        <pre>{text}</pre>
      </details>
    </figure>
  );
}
