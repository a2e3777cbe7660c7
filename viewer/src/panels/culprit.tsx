/** A call path that is blamed: its last name and kind, and apart from those where it is. */
import type { Series } from "../api/types.ts";
import { showKind, showPath, showSite } from "../format.ts";
import { nameOf } from "./outline.ts";
import type { Site } from "./types.ts";

interface Blamed {
  path: readonly string[];
  kind: string;
}

/** A late start that no zone accounts for is given the frame's own path. */
export function isThePause({ path, kind }: Blamed, series: Series): boolean {
  return kind === "late_start" && nameOf(path) === series.name;
}

export function Culprit({ path, kind, isPause }: Blamed & { isPause: boolean }) {
  return (
    <>
      <strong class="name" title={showPath(path)}>
        {isPause ? "Between frames" : nameOf(path)}
      </strong>
      <span class="tag">{showKind(kind)}</span>
    </>
  );
}

export function SiteOf({ file, line }: Site) {
  return (
    <span class="site" title={file ?? ""}>
      {showSite(file, line)}
    </span>
  );
}
