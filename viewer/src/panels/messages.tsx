/** The messages and bookmarks of the selection, in order of time. */
import { useQuery } from "../api/resource.ts";
import { showCount, showCountOf } from "../format.ts";
import { searchOptions } from "../state/search.ts";
import { Empty } from "../ui/notice.tsx";
import { useChoice } from "./choices.ts";
import { column, ordinal, time } from "./columns.tsx";
import { showMoment } from "./moment.ts";
import { Answered, Check, CopyCsv, Filter, Pane, REFRESH_MS, Warnings } from "./parts.tsx";
import { useFramedScope } from "./scope.tsx";
import { Table } from "./table.tsx";
import type { Note, Notes } from "./types.ts";

const MOST_MESSAGES = 20_000;

function showText({ text, bookmark }: Note) {
  return (
    <div class="branch" title={text}>
      {bookmark && <span class="tag">bookmark</span>}
      <span class="name">{text}</span>
    </div>
  );
}

/** Those that no message has anything for are left out. */
function columnsFor(notes: readonly Note[]) {
  const title = (key: keyof Note, text: string) =>
    notes.some((note) => note[key] !== null) ? { title: text } : { title: undefined };
  return [
    time<Note>("time_ns", "Time"),
    column<Note>("wall_time", "", { ...title("wall_time", "Wall clock"), width: 210, minor: true }),
    ordinal<Note>("frame", "", title("frame", "Frame")),
    column<Note>("track", "Track", { width: 160 }),
    column<Note>("track_id"),
    column<Note>("track_number"),
    column<Note>("zone", "", { ...title("zone", "Zone"), width: 200 }),
    column<Note>("bookmark"),
    column<Note>("text", "Message", { show: showText }),
  ];
}

export function Messages() {
  const [filter, setFilter] = useChoice("messageFilter");
  const [bookmarks, setBookmarks] = useChoice("onlyBookmarks");
  const match = filter ? searchOptions(filter).match : null;
  const options = { ...useFramedScope(), match, bookmarks, top: MOST_MESSAGES };
  const answer = useQuery<Notes>("messages", options, REFRESH_MS);
  const { messages = [], count, warnings } = answer.data ?? {};
  const columns = columnsFor(messages);
  const noun = bookmarks ? "bookmark" : "message";
  const show = (note: Note) => showMoment(note.time_ns, note.track_number);

  const heading = (
    <>
      <Filter label="Filter messages" value={filter} onChange={setFilter} />
      <Check label="Only bookmarks" value={bookmarks} onChange={setBookmarks} />
    </>
  );
  const tools = count !== undefined && (
    <>
      <span class="tally">
        {count > messages.length && `The first ${showCount(messages.length)} of `}
        {showCountOf(count, noun)}
      </span>
      <CopyCsv columns={columns} rows={messages} />
    </>
  );
  return (
    <Pane name="Messages" heading={heading} tools={tools}>
      <Answered answer={answer}>
        {() =>
          messages.length === 0 ? (
            <Empty>{filter ? `No ${noun} has this text.` : `No ${noun}s are here.`}</Empty>
          ) : (
            <Table label="Messages" columns={columns} rows={messages} onChoose={show} />
          )
        }
      </Answered>
      <Warnings warnings={warnings} />
    </Pane>
  );
}
