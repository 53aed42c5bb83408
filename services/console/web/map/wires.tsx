// Curves between two columns of the map. Each column shares its height out equally, so nothing is measured.
interface Props {
  /** How many boxes each column has. */
  left: number;
  right: number;
  wires: { from: number; to: number; isBusy: boolean }[];
}

export const Wires = ({ left, right, wires }: Props) => (
  <div className="wires">
    <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      {wires.map(({ from, to, isBusy }) => {
        const [start, end] = [(from + 0.5) / left, (to + 0.5) / right];
        return (
          <path
            key={`${from}-${to}`}
            className={isBusy ? "busy" : undefined}
            d={`M0 ${start}C.6 ${start} .4 ${end} 1 ${end}`}
          />
        );
      })}
    </svg>
  </div>
);
