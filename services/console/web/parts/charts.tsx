// Bar charts. Each is one image to a screen reader, whose name holds every figure.
import { Bar, BarChart, LabelList, type LabelProps, Tooltip, XAxis, YAxis } from "recharts";
import { colourOf } from "./colours.ts";
import { amount } from "./formats.ts";

const ROW_PIXELS = 38;
const CAPTION_PIXELS = 21;
const TICK = { fill: "var(--muted)" };

interface Props {
  title: string;
  bars: { name: string; value: number; colour?: number }[];
}

const spoken = ({ title, bars }: Props) =>
  `${title}: ${bars.map(({ name, value }) => `${name} ${amount(value)}`).join("; ")}`;

/** Each name is above its bar, where a long one fits on a phone. It is HTML, as SVG cannot cut text short. */
export function Bars({ title, bars }: Props) {
  const data = bars.map(({ colour = 0, ...bar }) => ({ ...bar, fill: colourOf(colour) }));
  const caption = ({ y, index = 0 }: LabelProps) => (
    <foreignObject y={Number(y) - CAPTION_PIXELS} width="100%" height={CAPTION_PIXELS}>
      <div className="caption row">
        <span className="grow clipped" title={bars[index]?.name}>
          {bars[index]?.name}
        </span>
        <strong>{amount(bars[index]?.value ?? null)}</strong>
      </div>
    </foreignObject>
  );
  return (
    <div className="chart" role="img" aria-label={spoken({ title, bars })}>
      <p>{title}</p>
      <BarChart
        responsive
        width="100%"
        height={bars.length * ROW_PIXELS + 8}
        layout="vertical"
        data={data}
        margin={{ top: 8 }}
        accessibilityLayer={false}
      >
        <XAxis type="number" domain={[0, (max: number) => max || 1]} hide />
        <YAxis type="category" dataKey="name" hide />
        <Bar
          dataKey="value"
          barSize={8}
          radius={4}
          minPointSize={2}
          background={{ fill: "var(--sunken)", radius: 4 }}
          isAnimationActive={false}
        >
          <LabelList content={caption} />
        </Bar>
      </BarChart>
    </div>
  );
}

/** For a count over time. */
export const Columns = ({ title, bars }: Props) => (
  <div className="chart" role="img" aria-label={spoken({ title, bars })}>
    <p>{title}</p>
    <BarChart responsive width="100%" height={150} data={bars} margin={{ top: 8 }} accessibilityLayer={false}>
      <XAxis dataKey="name" tickLine={false} stroke="var(--edge)" tick={TICK} minTickGap={24} />
      <YAxis allowDecimals={false} axisLine={false} tickLine={false} tick={TICK} width="auto" />
      <Tooltip
        cursor={{ fill: "var(--sunken)" }}
        contentStyle={{ background: "var(--surface)", borderColor: "var(--line)" }}
      />
      <Bar dataKey="value" name={title} fill={colourOf(0)} radius={[3, 3, 0, 0]} isAnimationActive={false} />
    </BarChart>
  </div>
);
