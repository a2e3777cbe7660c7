/** A row of tabs over the content of the open one. */
import type { ComponentChildren } from "preact";
import "./panels.css";

interface Props<Tab> {
  tabs: readonly Tab[];
  open: Tab;
  onOpen: (id: string) => void;
  /** What follows a tab's title. */
  aside?: (tab: Tab) => ComponentChildren;
  tools: ComponentChildren;
  children: ComponentChildren;
}

export function Tabs<Tab extends { id: string; title: string }>(props: Props<Tab>) {
  const { tabs, open, onOpen, aside, tools, children } = props;
  return (
    <div class="panels">
      <nav>
        <div role="tablist">
          {tabs.map((tab) => (
            <button role="tab" aria-selected={tab === open} onClick={() => onOpen(tab.id)}>
              {tab.title}
              {aside?.(tab)}
            </button>
          ))}
        </div>
        {tools}
      </nav>
      <div role="tabpanel" aria-label={open.title}>
        {children}
      </div>
    </div>
  );
}
