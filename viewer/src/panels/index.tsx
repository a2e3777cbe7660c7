/** The panels under the timeline. */
import { Empty } from "../ui/notice";

export function Panels() {
  return <Empty>No panel is open.</Empty>;
}
