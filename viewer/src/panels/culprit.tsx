/** A call path that is blamed: its last name and kind, and apart from those where it is. */
import { showKind, showPath, showSite } from "../format";
import { nameOf } from "./outline";
import type { Site } from "./types";

export function Culprit({ path, kind }: { path: readonly string[]; kind: string }) {
  return (
    <>
      <strong class="name" title={showPath(path)}>
        {nameOf(path)}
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
