/** The whole page. */
import { MemoryPage } from "../memory/page.tsx";
import { Panels } from "../panels/index.tsx";
import { info } from "../state/answers.ts";
import { live } from "../state/live.ts";
import { usePage } from "../state/page.ts";
import { useStore } from "../state/store.ts";
import { FrameStrip } from "../strip/strip.tsx";
import { Timeline } from "../timeline/timeline.tsx";
import { Dock } from "./dock.tsx";
import { Header } from "./header.tsx";
import { Help } from "./help.tsx";
import { Failure, Loading } from "./notice.tsx";
import "./app.css";

function Opening() {
  const error = useStore(info, (now) => now.error);
  const { connection, live: growing, ended } = useStore(live, (now) => now);
  if (connection === "gone") return <Failure error="The server is gone. Run unhitch view again." />;
  if (growing) return <Loading>Waiting for the program's first events…</Loading>;
  if (error) return <Failure error={ended ? `${ended}: ${error}` : error} />;
  return <Loading>Opening the trace…</Loading>;
}

function TimePage() {
  return (
    <>
      <main>
        <FrameStrip />
        <Timeline />
      </main>
      <Dock>
        <Panels />
      </Dock>
    </>
  );
}

export function App() {
  const Page = usePage() === "memory" ? MemoryPage : TimePage;
  const opened = useStore(info, (now) => now.data !== null);
  return (
    <div class="app">
      <Header />
      {opened ? (
        <Page />
      ) : (
        <main>
          <Opening />
        </main>
      )}
      <Help />
    </div>
  );
}
