import { Editor, matchesKey, type TUI } from "@earendil-works/pi-tui";
import { safeText } from "@fairlead/cli-kit";
import { editorTheme } from "./style.ts";

const ESCAPE = "\u001b";
const PASTE_START = "\u001b[200~";
/** Stands in for a tab. The editor would turn a real one into spaces, which spoils a Makefile or a table. */
const TAB_MARK = "␉";

/** pi's editor, which here gives a message as it was pasted: with its tabs, and with the indent of its first line. */
export class MessageEditor extends Editor {
  #beforeKey = "";
  #isChoosing = false;

  constructor(tui: TUI, onMessage: (text: string) => void) {
    super(tui, editorTheme, { paddingX: 1 });
    this.onSubmit = (trimmed) => {
      const isAsTyped = this.#beforeKey.trim() === trimmed;
      const text = isAsTyped ? this.#beforeKey.replace(/^\s*\n/, "").trimEnd() : trimmed;
      if (trimmed) onMessage(text.replaceAll(TAB_MARK, "\t"));
    };
  }

  override handleInput(data: string): void {
    this.#beforeKey = this.getExpandedText();
    // The completion list matches loosely and lags behind fast typing, so Enter accepts a completion only if the user
    // chose it.
    const isCommandList = this.isShowingAutocomplete() && this.#beforeKey.startsWith("/");
    if (isCommandList && !this.#isChoosing && matchesKey(data, "enter")) super.handleInput(ESCAPE);
    this.#isChoosing = matchesKey(data, "up") || matchesKey(data, "down");
    super.handleInput(data.startsWith(PASTE_START) ? data.replaceAll("\t", TAB_MARK) : data);
  }

  fill(text: string): void {
    this.setText(safeText(text).replaceAll("\t", TAB_MARK));
  }

  remember(text: string): void {
    this.addToHistory(safeText(text).replaceAll("\t", TAB_MARK));
  }
}
