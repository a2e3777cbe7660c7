/** A labelled list to choose one value from. */

interface Props {
  label: string;
  /** By the values that they stand for. */
  titles: Readonly<Record<string, string>>;
  value: string;
  onChange: (value: string) => void;
}

export function Choice({ label, titles, value, onChange }: Props) {
  return (
    <label class="choice">
      {label}
      <select aria-label={label} value={value} onChange={(e) => onChange(e.currentTarget.value)}>
        {Object.entries(titles).map(([key, title]) => (
          <option key={key} value={key}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}
