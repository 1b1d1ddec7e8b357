/** What the live page adds to `STYLE`. */
export const LIVE_STYLE = `
[hidden], .problem:empty, #offline:empty, .tools:empty { display: none !important; }
#app { height: 100dvh; display: grid; grid-template: auto minmax(0, 1fr) / 17rem minmax(0, 1fr); }
#offline { grid-area: 1 / 1 / 2 / -1; padding: 0.35rem 1rem; text-align: center; font-size: 0.875rem; background: light-dark(#fff1d6, #4a3408); }
button, .button, select, textarea, input { font: inherit; font-size: 0.85rem; padding: 0.3rem 0.75rem; border: 1px solid var(--line);
  border-radius: 7px; background: var(--page); color: inherit; }
button, .button { cursor: pointer; text-decoration: none; white-space: nowrap; font-weight: 500; }
button:hover:enabled, .button:hover { border-color: var(--faint); }
button:is(:disabled, [aria-disabled="true"]) { opacity: 0.45; cursor: default; }
button:focus-visible { outline-offset: 1px; }
.primary, .primary:hover:enabled { background: var(--accent); border-color: var(--accent); color: var(--page); font-weight: 600; }
.danger { color: var(--bad); }
.quiet { padding: 0.15rem 0.45rem; border-color: transparent; background: none; color: var(--faint); font-size: 0.8rem; font-weight: 400; }
.quiet:hover:enabled, .quiet[aria-pressed="true"] { border-color: transparent; background: color-mix(in srgb, var(--line) 60%, transparent); color: var(--text); }
.more { width: 100%; border-color: transparent; background: var(--panel); color: var(--accent); } .diff .more { border-radius: 0; }
textarea, input, select { min-width: 0; max-width: 100%; } input { width: 100%; } select { text-overflow: ellipsis; }
textarea { width: 100%; padding: 0.55rem 0.8rem; font-size: 1rem; resize: none; field-sizing: content; max-height: 35dvh; }
label { display: grid; gap: 0.2rem; color: var(--faint); font-size: 0.8rem; } label > * { color: var(--text); height: 2.2rem; }
kbd { margin-right: 0.2rem; padding: 0 0.35rem; border: 1px solid var(--line); border-radius: 4px; font: var(--mono); white-space: nowrap; }
.problem { color: var(--bad); font-size: 0.85rem; }
.empty { padding: 4rem 1rem; color: var(--faint); text-align: center; }
.spinner { flex: none; width: 0.75rem; height: 0.75rem; border: 2px solid var(--line); border-top-color: var(--accent); border-radius: 50%; }
@media (prefers-reduced-motion: no-preference) { .spinner { animation: spin 1s steps(12) infinite; } }
@keyframes spin { to { rotate: 1turn; } }
.back { display: none; }

aside { grid-area: 2 / 1; display: flex; flex-direction: column; gap: 0.6rem; padding: 0.85rem 0.75rem 0.4rem; background: var(--panel);
  border-right: 1px solid var(--line); }
aside > .row b { padding-left: 0.25rem; font-size: 1.05rem; } aside > .quiet { align-self: start; }
aside nav { flex: 1; margin: 0 -0.5rem; padding: 0 0.5rem; overflow-y: auto; }
aside nav > .note { padding: 0.5rem 0.5rem 0.25rem; } aside time { flex: none; }
aside nav a { display: block; margin-bottom: 2px; padding: 0.4rem 0.5rem; border-radius: 7px; color: inherit; font-size: 0.9rem; text-decoration: none; }
aside nav a:hover { background: color-mix(in srgb, var(--line) 45%, transparent); }
aside nav a[aria-current] { background: var(--page); box-shadow: 0 0 0 1px var(--line); }

main { --side: max(1rem, calc((100% - 50rem) / 2)); grid-area: 2 / 2; display: grid; grid-template: auto minmax(0, 1fr) auto / minmax(0, 1fr); }
main.alone { grid-column: 1 / -1; }
header { padding: 0.7rem 1.25rem 0; border-bottom: 1px solid var(--line); } header h1 { font-size: 1.05rem; font-weight: 600; }
header .tag { flex: 0 0 auto; max-width: 50%; }
.tabs { align-self: end; gap: 1.1rem; } .actions { gap: 0.35rem; padding-block: 0.3rem 0.4rem; }
.tabs a { padding: 0.45rem 0; color: var(--faint); font-size: 0.9rem; font-weight: 500; text-decoration: none; }
.tabs a[aria-current] { color: inherit; box-shadow: 0 -2px var(--accent) inset; }
.marks { padding-block: 0.5rem; }
#scroller, .review { grid-area: 2 / 1; }
#scroller { position: relative; padding: 1rem var(--side); overflow-y: auto; overflow-anchor: none; } #scroller.away { visibility: hidden; }
@media (hover: hover) { :is(.message, .result):not(:hover, :focus-within) .extra { opacity: 0; } }
footer { grid-area: 3 / 1; display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.5rem; padding: 0.5rem var(--side) 0.85rem; }
.review ~ footer { padding-block: 0.6rem; border-top: 1px solid var(--line); }
#activity [role="timer"] { flex: none; font-variant-numeric: tabular-nums; } #activity .status::before { margin: 0; }
#composer { display: flex; align-items: end; gap: 0.35rem; padding-right: 0.35rem; border: 1px solid var(--line); border-radius: 11px; }
#composer:has(textarea:focus) { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
#composer textarea { border: 0; outline: 0; background: none; } #composer button { min-width: 4rem; margin-bottom: 0.35rem; }
.wait { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.55rem; padding: 0.65rem 0.8rem; border-radius: 11px;
  border: 1px solid color-mix(in srgb, var(--warn) 55%, transparent); background: color-mix(in srgb, var(--warn) 6%, transparent); }
.subject { max-height: 36dvh; overflow-y: auto; border-radius: 8px; } .subject pre { max-height: none; border: 1px solid var(--line); background: var(--page); }
.buttons { justify-content: end; row-gap: 0.5rem; } .buttons > input.grow { flex-basis: 9rem; }
.offer { max-width: 100%; white-space: normal; overflow-wrap: anywhere; }

.review { display: grid; grid-template: auto minmax(0, 1fr) / 16rem minmax(0, 1fr); }
.review .bar { grid-column: 1 / -1; padding: 0.6rem 1.25rem; } .bar select { max-width: min(20rem, 100%); }
.review nav { display: flex; flex-direction: column; gap: 0.4rem; padding: 0 0 0.5rem 1.25rem; }
.names { overflow-y: auto; }
.names .row { width: 100%; padding: 0.25rem 0.4rem; border: 0; background: none; font-weight: 400; text-align: left; }
.names .row:is(:hover, [aria-current]) { background: var(--panel); }
.cards { padding: 0 1.25rem 1rem 1rem; overflow-y: auto; } .cards .files { gap: 0.6rem; }
:is(.cards, .subject) .file > summary { position: sticky; top: 0; z-index: 1; }
.tools { justify-content: end; gap: 0.1rem; padding: 0.15rem 0.35rem; border-top: 1px solid var(--line); }

.card { grid-row: 1 / -1; display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 0.9rem;
  padding: 16vh max(1rem, calc((100% - 40rem) / 2)) 1rem; overflow-y: auto; }
.card h1 { font-size: 1.45rem; font-weight: 600; line-height: 1.25; } .card textarea { min-height: 8rem; border-radius: 11px; }
.options { align-items: end; gap: 0.75rem; } .options label { flex: 1 1 11rem; } .options button { height: 2.2rem; padding-inline: 1.4rem; }

dialog { width: min(34rem, 100vw - 1rem); max-width: none; max-height: none; padding: 1.1rem 1.2rem; border: 1px solid var(--line);
  border-radius: 12px; background: var(--page); color: inherit; box-shadow: 0 1rem 3rem #0003; }
dialog:has(.file) { width: min(56rem, 100vw - 1rem); } dialog::backdrop { background: #0007; }
dialog form, dialog .body { display: grid; grid-template-columns: minmax(0, 1fr); grid-auto-rows: max-content; gap: 0.75rem; }
dialog .body { max-height: 62dvh; overflow-y: auto; } dialog h2 { font-size: 1.1rem; font-weight: 600; }
dialog .files { margin-top: 0.5rem; }
dialog blockquote { margin: 0; padding-left: 0.7rem; border-left: 3px solid var(--accent); }
.plan { margin: 0; padding: 0.35rem 0.7rem; border: 1px solid var(--line); border-radius: 8px; list-style: none; }
.plan li { padding: 0.15rem 0; } .plan .row .note { flex: none; }
.keys { row-gap: 0.45rem; font-size: 0.9rem; }

@media (max-width: 66rem) {
  .review { grid-template: auto auto minmax(0, 1fr) / minmax(0, 1fr); }
  .review nav { padding-inline: 1rem; } .names { display: none; }
  .review .bar, .cards { padding-inline: 1rem; }
}
@media (max-width: 46rem) {
  #app { grid-template-columns: minmax(0, 1fr); } main { --side: 0.75rem; grid-column: 1; }
  main[data-is-home], #app:not(:has(main[data-is-home])) aside { display: none; }
  aside { border: 0; } aside nav a { padding-block: 0.55rem; }
  .back { display: block; padding: 0.1rem 0.8rem 0.25rem; font-size: 1.2rem; }
  header { padding-inline: 0.75rem; } .tabs { gap: 0.75rem; } .tabs a { font-size: 0.85rem; }
  .actions { gap: 0.25rem; } .actions button { padding-inline: 0.45rem; font-size: 0.8rem; } .actions button:disabled:not(.primary) { display: none; }
  input, select { font-size: 1rem; } .bar select { flex: 1 0 100%; max-width: 100%; }
  .review nav, .review .bar, .cards { padding-inline: 0.75rem; }
  .review ~ footer #composer { display: none; } .review ~ footer:not(:has(#activity)) { display: none; }
  .card { padding-top: 1rem; } .card h1 { font-size: 1.25rem; } .options button { flex: 1 0 100%; height: 2.6rem; }
  .buttons > button { flex: 1 1 auto; padding-block: 0.5rem; } .buttons > input.grow { flex-basis: 100%; }
  .buttons > .offer { order: 1; flex-basis: 100%; } .subject { max-height: 30dvh; }
}
`;
