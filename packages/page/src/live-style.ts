/** What the live page adds to `STYLE`. */
export const LIVE_STYLE = `
:root { --page: light-dark(#fff, #12161b); --accent: light-dark(#1d64b0, #7ab5f5); }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { max-width: none; height: 100dvh; margin: 0; padding: 0; display: grid; color: light-dark(#1b222b, #e3e8ee);
  grid-template: auto minmax(0, 1fr) / 18rem minmax(0, 1fr); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
h1:focus-visible, main:focus-visible { outline-offset: -2px; }
button, .button { font: inherit; font-size: 0.875rem; padding: 0.35rem 0.8rem; border: 1px solid var(--line); border-radius: 6px;
  background: var(--page); color: inherit; cursor: pointer; text-decoration: none; white-space: nowrap; }
button:hover, .button:hover { border-color: var(--faint); }
button:disabled { opacity: 0.5; cursor: default; }
.primary { background: var(--accent); border-color: var(--accent); color: var(--page); font-weight: 600; }
.danger { color: light-dark(#b3261e, #ff938a); }
textarea, input { font: inherit; font-size: 1rem; width: 100%; min-width: 0; padding: 0.45rem 0.65rem; border: 1px solid var(--line);
  border-radius: 6px; background: var(--page); color: inherit; }
textarea { resize: none; field-sizing: content; max-height: 35dvh; }
label { display: grid; gap: 0.25rem; font-size: 0.875rem; }
.row { display: flex; align-items: center; gap: 0.5rem; }
.grow { flex: 1; min-width: 0; }
.clip { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.problem { color: light-dark(#b3261e, #ff938a); font-size: 0.875rem; }
.problem:empty, #offline:empty, #waits:empty, #live:empty { display: none; }
#offline { grid-area: 1 / 1 / 2 / 3; padding: 0.35rem 1rem; text-align: center; font-size: 0.875rem;
  background: light-dark(#fff1d6, #4a3408); }

aside { grid-area: 2 / 1; display: flex; flex-direction: column; background: var(--panel); border-right: 1px solid var(--line); }
aside > .row { padding: 0.75rem 1rem; } aside > .row b { font-size: 1.1rem; }
aside nav { overflow-y: auto; padding: 0 0.5rem 0.5rem; }
#sessions { list-style: none; margin: 0; padding: 0; }
#sessions a { display: block; margin: 2px; padding: 0.5rem; border-radius: 6px; color: inherit; text-decoration: none; }
#sessions a:hover, #sessions a[aria-current] { background: var(--page); box-shadow: 0 0 0 1px var(--line); }
#sessions > .note { padding: 0.5rem; }
.status { --colour: var(--result); font-size: 0.8rem; white-space: nowrap; }
.status::before { content: ""; display: inline-block; width: 0.55em; height: 0.55em; margin-right: 0.4em; border-radius: 50%;
  background: var(--colour); vertical-align: 0.05em; }
.status.running, .status.queued { --colour: var(--model); } .status.completed { --colour: var(--tool); }
.status.waiting, .status.interrupted { --colour: var(--recovery); font-weight: 600; }
.status:is(.error, .parked, .unreadable, .budget, .turn_limit) { --colour: var(--fault); }

main { grid-area: 2 / 2; margin: 0; display: flex; flex-direction: column; min-height: 0; }
main > * { padding-inline: max(1rem, calc((100% - 58rem) / 2)); }
main > header { padding-block: 0.7rem 0.4rem; border-bottom: 1px solid var(--line); }
main > header > .row { flex-wrap: wrap; } main > header .grow { flex-basis: 14rem; }
h1 { font-size: 1.15rem; }
.back { display: none; }
#timeline { margin-top: 0.5rem; } #timeline > summary { color: var(--faint); font-size: 0.8rem; }
.timeline { position: static; margin-top: 0.25rem; padding-block: 0.2rem; }
#scroller { flex: 1; overflow-y: auto; padding-block: 0.5rem 1rem; }
#scroller article { content-visibility: visible; margin: 0.45rem 0; scroll-margin: 1rem; }
#scroller article > div { position: relative; border-radius: 0 6px 6px 0; }
#scroller article:is(.user, .result) > div { padding-block: 0.45rem; }
#scroller article:is(.wait, .recovery) p { color: var(--faint); font-size: 0.85rem; }
#scroller article.wait p { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
article.chosen > div { background: color-mix(in srgb, var(--accent) 14%, transparent); }
#earlier { display: block; margin: 0.5rem auto; }
.steps { position: absolute; top: 0; right: 0; display: flex; gap: 0.3rem; opacity: 0; }
.steps button { font-size: 0.75rem; padding: 0.1rem 0.5rem; }
article:hover .steps, .steps:focus-within { opacity: 1; }
footer { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.5rem; padding-block: 0.7rem; border-top: 1px solid var(--line); }
#composer { align-items: end; } #composer button { padding-block: 0.55rem; }
#waits { max-height: 45dvh; overflow-y: auto; display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.5rem; }
#waits form { padding: 0.6rem 0.75rem; border: 1px solid var(--recovery); border-radius: 8px;
  background: color-mix(in srgb, var(--recovery) 9%, transparent); }
#waits dl { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: 0.25rem 0.6rem; align-items: baseline;
  margin: 0.4rem 0 0.6rem; overflow-wrap: anywhere; }
#waits pre { max-height: none; margin: 0; padding-block: 0.25rem; background: var(--page); }
#waits input { padding-block: 0.25rem; }
.card { display: grid; gap: 0.9rem; padding-block: 12vh 1rem; padding-inline: max(1rem, calc((100% - 40rem) / 2)); overflow-y: auto; }
.card h1 { font-size: 1.5rem; } .card textarea { min-height: 7rem; } .card button { justify-self: start; padding: 0.5rem 1.2rem; }

dialog { width: min(30rem, 100vw - 1rem); max-width: none; padding: 1rem; border: 1px solid var(--line); border-radius: 10px;
  background: var(--page); color: inherit; }
dialog:has(.patch) { width: min(60rem, 100vw - 1rem); }
dialog::backdrop { background: #0007; }
dialog form { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.75rem; }
dialog h2 { margin: 0; font-size: 1.1rem; } dialog .row { justify-content: end; flex-wrap: wrap; }
dialog .patch { max-height: 65dvh; }

@media (hover: none), (max-width: 46rem) {
  .steps { position: static; opacity: 1; margin-top: 0.2rem; }
  article.tool:not(:has(details[open])) .steps { display: none; }
  .steps button { padding: 0.25rem 0.6rem; color: var(--faint); }
}
@media (max-width: 46rem) {
  body { grid-template-columns: minmax(0, 1fr); }
  #offline { grid-column: 1; } main { grid-column: 1; }
  body[data-screen="home"] main, body:not([data-screen="home"]) aside { display: none; }
  aside { border: 0; }
  .back { display: inline-block; justify-self: start; }
  main > header .grow { flex-basis: 70%; }
  article { grid-template-columns: minmax(0, 1fr); } article time { display: none; }
  .card { padding-top: 1rem; }
  #waits .row { flex-wrap: wrap; } #waits input { flex-basis: 100%; order: -1; } #waits button { flex: 1; padding-block: 0.55rem; }
}
`;
