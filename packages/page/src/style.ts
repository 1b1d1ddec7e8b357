/** For the components that both pages have. */
export const STYLE = `
:root { color-scheme: light dark; --page: light-dark(#fff, #14171c); --panel: light-dark(#f5f6f8, #1b1f26);
  --line: light-dark(#dde1e7, #2f3540); --text: light-dark(#1b222b, #e3e8ee); --faint: light-dark(#5c6673, #98a2b0);
  --accent: light-dark(#1f5fbf, #7ab0f7); --good: light-dark(#17733a, #62cf86); --bad: light-dark(#b8272c, #ff8f88);
  --warn: light-dark(#945c00, #e8b04c); --violet: light-dark(#7440c9, #c2a2ff);
  --mono: 0.8rem/1.55 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
* { box-sizing: border-box; }
body { margin: 0; font: 15px/1.55 system-ui, sans-serif; background: var(--page); color: var(--text); text-size-adjust: 100%; }
h1, h2, p, figure, dl, dd { margin: 0; }
p { white-space: pre-wrap; overflow-wrap: anywhere; }
b { font-weight: 600; } a { color: var(--accent); }
pre, code { font: var(--mono); tab-size: 4; }
pre { margin: 0; padding: 0.5rem 0.7rem; max-height: 28rem; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere;
  border-radius: 6px; background: var(--panel); }
img { display: block; max-width: 100%; max-height: 26rem; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
.note, dt { color: var(--faint); font-size: 0.8rem; font-weight: 400; } .faint { color: var(--faint); }
.row, summary { display: flex; align-items: center; gap: 0.5rem; } .wrap { flex-wrap: wrap; row-gap: 0.15rem; }
.grow { flex: 1; min-width: 0; } .wrap > .grow { flex-basis: auto; }
.clip { min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
summary { cursor: pointer; font-size: 0.875rem; list-style: none; } summary::-webkit-details-marker { display: none; }
summary::before { content: ""; flex: none; width: 6px; height: 6px; margin: 0 2px; border: solid var(--faint);
  border-width: 0 1.5px 1.5px 0; rotate: -45deg; }
[open] > summary::before { rotate: 45deg; translate: 0 -1px; }
summary > .note, summary > b:not(.clip) { flex: none; }
.tag { --colour: var(--faint); flex: none; padding: 0 0.45rem; border-radius: 1rem; font-size: 0.72rem; color: var(--colour);
  background: color-mix(in srgb, var(--colour) 12%, transparent); white-space: nowrap; }
.tag.bad { --colour: var(--bad); } .tag.warn { --colour: var(--warn); }
.status { --colour: var(--faint); flex: none; font-size: 0.8rem; white-space: nowrap; }
.status::before { content: ""; display: inline-block; width: 7px; height: 7px; margin-right: 0.4em; border-radius: 50%;
  background: var(--colour); vertical-align: 1px; }
.status:is(.running, .queued) { --colour: var(--accent); } .status.completed { --colour: var(--good); }
.status:is(.waiting, .interrupted) { --colour: var(--warn); color: var(--warn); font-weight: 600; }
.status:is(.error, .parked, .unreadable, .budget, .turn_limit) { --colour: var(--bad); }

.conversation, .result, .inside, .files { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.75rem; }
.conversation [id] { scroll-margin-block: 2rem; } .conversation :target, .chosen { outline: 2px solid var(--accent); border-radius: 6px; }
.message { display: grid; grid-template-columns: minmax(0, 1fr); justify-items: end; gap: 0.1rem; margin-top: 0.5rem; }
.message > .row { justify-content: end; } .message b { font-weight: 400; }
.bubble { max-width: 85%; max-height: 32rem; overflow-y: auto; padding: 0.5rem 0.9rem; border: 1px solid transparent;
  border-radius: 14px 14px 4px; background: color-mix(in srgb, var(--accent) 11%, transparent); }
.message:not([data-state="Delivered"]) .bubble { border: 1px dashed var(--faint); background: none; }
.message[data-state="Not sent"] .bubble { border-color: var(--bad); }
.message[data-state="Not sent"] b { color: var(--bad); font-weight: 600; }
.steps, .conversation > .call, .changed { border: 1px solid var(--line); border-radius: 8px; }
.steps.none { position: absolute; } .steps.none, .steps.few > summary { border: 0; } .steps:is(.few, .none) > summary { display: none; }
.steps > summary, .call > summary, .steps .remark { padding: 0.35rem 0.7rem; border-radius: 7px; }
.steps > summary, .call > summary code { color: var(--faint); }
.steps > summary:hover, .call > summary:hover { background: var(--panel); }
.steps[open] > summary { border-bottom: 1px solid var(--line); border-radius: 7px 7px 0 0; }
.nested { margin-left: 1.25rem; }
.inside { gap: 0.5rem; padding: 0.25rem 0.7rem 0.6rem; } .inside > details:not([class]) > summary { color: var(--faint); font-size: 0.8rem; }
.output { background: none; border: 1px solid var(--line); }
.fields { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: 0.25rem 0.6rem; align-items: baseline;
  overflow-wrap: anywhere; }
.remark { color: var(--faint); font-size: 0.8rem; } .steps .remark { padding-left: 1.85rem; } .remark.warning { color: var(--warn); }
.remark.forked { justify-content: center; }
.remark.forked::before, .remark.forked::after { content: ""; flex: 1; border-top: 1px solid var(--line); }
.failure { padding: 0.5rem 0.8rem; border-radius: 8px; color: var(--bad); background: color-mix(in srgb, var(--bad) 9%, transparent); }
.undone { border: 1px dashed var(--line); border-radius: 8px; color: var(--faint); }
.undone > summary { padding: 0.35rem 0.7rem; } .undone > div { padding: 0 0.7rem 0.7rem; }
.figure { border-radius: 6px; }

.markdown { overflow-wrap: anywhere; } .markdown > * + *, .markdown li > * + * { margin-top: 0.6rem; }
.markdown :is(h3, h4, h5, h6) { margin-bottom: 0; font-size: 1rem; } .markdown h3 { font-size: 1.15rem; }
.markdown > :first-child { margin-top: 0; } .markdown :is(ul, ol) { margin-bottom: 0; padding-left: 1.4rem; }
.markdown blockquote { margin: 0.5rem 0 0; padding-left: 0.75rem; border-left: 2px solid var(--line); color: var(--faint); }
.markdown :not(pre) > code { padding: 0.1em 0.3em; border-radius: 4px; background: color-mix(in srgb, var(--line) 55%, transparent); }
table { display: block; overflow-x: auto; border-collapse: collapse; }
th, td { padding: 0.2rem 0.7rem; border: 1px solid var(--line); text-align: left; overflow-wrap: normal; }
.t-keyword, .t-type, .t-doctag, .t-deletion { color: light-dark(#b3205e, #ff8fb1); }
.t-string, .t-regexp, .t-addition { color: light-dark(#0a5a6b, #8fd6e4); }
.t-number, .t-literal, .t-attr, .t-attribute, .t-meta, .t-variable, .t-symbol, .t-section, .t-bullet { color: light-dark(#0b52b0, #84bcff); }
.t-title, .t-name, .t-selector-tag, .t-selector-class { color: var(--violet); }
.t-built_in { color: light-dark(#8f4400, #ffb072); } .t-comment, .t-quote { color: var(--faint); }

.file { border: 1px solid var(--line); border-radius: 8px; overflow: clip; background: var(--page); }
.file > summary { padding: 0.4rem 0.7rem; background: var(--panel); }
.file[open] > summary { border-bottom: 1px solid var(--line); }
.path { font: var(--mono); overflow-wrap: anywhere; }
.kind { flex: none; width: 1.1rem; border-radius: 4px; font: 600 0.68rem/1.1rem system-ui, sans-serif; text-align: center;
  color: var(--colour); background: color-mix(in srgb, var(--colour) 14%, transparent); border: 0; }
.kind.added { --colour: var(--good); } .kind.added::before { content: "A"; }
.kind.changed { --colour: var(--warn); } .kind.changed::before { content: "M"; }
.kind.removed { --colour: var(--bad); } .kind.removed::before { content: "D"; }
.kind.moved { --colour: var(--violet); } .kind.moved::before { content: "R"; }
.counts { flex: none; font-size: 0.78rem; font-variant-numeric: tabular-nums; white-space: nowrap; }
.plus { color: var(--good); } .minus { color: var(--bad); }
.diff > .note { padding: 0.4rem 0.8rem; }
.line { --gutter: 3rem; display: grid; grid-template-columns: var(--gutter) var(--gutter) minmax(0, 1fr); font: var(--mono);
  background: color-mix(in srgb, var(--colour, transparent) 11%, transparent); }
.line::before, .line::after { grid-row: 1; padding-right: 0.5rem; color: var(--faint); font-size: 0.7rem; line-height: 1.24rem;
  text-align: right; background: inherit; }
.line::before { content: attr(data-old); } .line::after { content: attr(data-new); grid-column: 2; }
.line code { grid-area: 1 / 3; position: relative; min-height: 1lh; padding: 0 0.5rem 0 1.4rem; white-space: pre-wrap; overflow-wrap: anywhere; }
.line code::before { position: absolute; left: 0.45rem; color: var(--colour); }
.line.added { --colour: light-dark(#1fa84f, #3fb968); } .line.added code::before { content: "+"; }
.line.removed { --colour: light-dark(#e5484d, #f2635c); } .line.removed code::before { content: "−"; }
.line mark { color: inherit; background: color-mix(in srgb, var(--colour) 27%, transparent); }
.line.gap { --colour: color-mix(in srgb, var(--accent) 60%, transparent); display: block; padding: 0.1rem 0 0.1rem calc(2 * var(--gutter) + 1.4rem);
  color: var(--faint); font: 0.75rem/1.6 system-ui, sans-serif; }
.line.gap::before, .line.gap::after { content: none; }
.images { display: flex; justify-content: center; gap: 1.5rem; padding: 0.25rem 0.8rem 1rem; }
.images figure { min-width: 0; } figcaption { color: var(--faint); font-size: 0.8rem; text-align: center; }
.images img { min-width: 3rem; margin: auto; border: 1px solid var(--line);
  background: repeating-conic-gradient(var(--line) 0 25%, var(--page) 0 50%) 0 0 / 14px 14px; }

.timeline { display: grid; grid-template-columns: auto minmax(0, 1fr); column-gap: 0.75rem; padding: 0.4rem 0.75rem;
  border-radius: 8px; background: var(--panel); }
.timeline > p { grid-column: 1 / 3; font-size: 0.72rem; }
.lanes span { display: block; color: var(--faint); font-size: 0.72rem; line-height: 18px; }
.scroll { overflow-x: auto; } .track { position: relative; height: 72px; }
.track a { position: absolute; top: 3px; height: 12px; min-width: 3px; border-radius: 2px; background: var(--violet); }
.track a:hover { outline: 2px solid; } .track .ended { background: var(--faint); }
.track .model { top: 21px; background: var(--accent); } .track .tool { top: 39px; background: var(--good); }
.track .fault { top: 57px; background: var(--warn); } .track .failed { background: var(--bad); }

.static { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1.25rem; max-width: 56rem; margin: auto; padding: 1.5rem 1rem 3rem; }
.static h1 { font-size: 1.4rem; overflow-wrap: anywhere; } .static h2 { margin-bottom: 0.75rem; font-size: 1.1rem; }
.totals { display: flex; flex-wrap: wrap; gap: 0.5rem 2rem; margin-top: 1rem; }
.totals dd { font-size: 1.1rem; font-variant-numeric: tabular-nums; }
@media (max-width: 46rem) {
  .wide { display: none; }
  .line { --gutter: 2.3rem; grid-template-columns: 0 var(--gutter) minmax(0, 1fr); }
  .line::before { content: none; } .line.removed::after { content: attr(data-old); }
  .line.gap { padding-left: calc(var(--gutter) + 1.4rem); }
  .inside { padding-inline: 0.4rem; } .bubble { max-width: 92%; }
}
`;
