/** Waiting for typing or the pointer to stop before asking the server. */
import { useEffect, useState } from "preact/hooks";

/** The value once it has stayed the same for a while, and null until then. */
export function useSettled<T>(value: T, ms: number): T | null {
  const [settled, setSettled] = useState<T | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled === value ? value : null;
}
