export const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#d9dee5, #333a44); --faint: light-dark(#5c6673, #98a2b0);
  --panel: light-dark(#f4f6f9, #1c2128); --user: #7c5cd6; --model: #2f7fd1; --tool: #1f9d7a; --fault: #d6453d;
  --recovery: #d98c1a; --result: #6b7683; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 1.5rem auto; padding: 0 1rem;
  background: light-dark(#fff, #12161b); }
h1 { font-size: 1.4rem; margin: 0; overflow-wrap: anywhere; }
p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.note, time, dt, .lanes { color: var(--faint); font-size: 0.8rem; }
dl { display: flex; flex-wrap: wrap; gap: 0.5rem 2rem; margin: 1rem 0; }
dd { margin: 0; font-size: 1.15rem; font-variant-numeric: tabular-nums; }
.timeline { position: sticky; top: 0; z-index: 1; display: flex; gap: 0.75rem; padding: 0.4rem 0.75rem;
  background: var(--panel); border: 1px solid var(--line); border-radius: 6px; }
.lanes span { display: block; line-height: 22px; }
.scroll { flex: 1; overflow-x: auto; }
.track { position: relative; height: 88px; }
.track a { position: absolute; height: 16px; min-width: 3px; border-radius: 2px; background: var(--colour); }
.track a:hover { outline: 2px solid; }
.user { --colour: var(--user); } .model { --colour: var(--model); } .tool { --colour: var(--tool); }
.wait { --colour: var(--user); } .fault { --colour: var(--fault); } .recovery { --colour: var(--recovery); } .result { --colour: var(--result); }
main { margin: 1rem 0; }
article { display: grid; grid-template-columns: 4.2rem minmax(0, 1fr); margin: 0.3rem 0; scroll-margin-top: 8rem;
  content-visibility: auto; contain-intrinsic-size: auto 2.5rem; }
article > div { border-left: 3px solid var(--colour); padding: 0.1rem 0.75rem; }
article.user > div, article.result > div, article:target > div { background: var(--panel); }
article.fault p, mark { color: var(--fault); background: none; }
time { padding-top: 0.25rem; }
summary { cursor: pointer; white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
summary code { margin-left: 0.4rem; }
.nested { margin-left: 1.5rem; }
pre, code { font: 0.82rem/1.45 ui-monospace, monospace; }
pre { margin: 0.3rem 0; padding: 0.5rem; max-height: 30rem; overflow: auto; white-space: pre-wrap;
  overflow-wrap: anywhere; border: 1px solid var(--line); border-radius: 4px; }
.added { color: light-dark(#116329, #6fdd8b); } .removed { color: light-dark(#a40e26, #ff938a); }
.patch { white-space: pre; }
.patch .file { font-weight: 600; } .patch .hunk { color: var(--faint); }
.patch .added, .patch .removed { display: inline-block; min-width: 100%;
  background: color-mix(in srgb, currentColor 9%, transparent); }
.undone > div { opacity: 0.55; border-left-style: dotted; }
.markdown { overflow-wrap: anywhere; }
.markdown > * + *, .markdown li > * + * { margin-top: 0.5rem; }
.markdown :is(h3, h4, h5, h6) { margin-bottom: 0; font-size: 1rem; } .markdown h3 { font-size: 1.15rem; }
.markdown > :first-child { margin-top: 0; }
.markdown :is(ul, ol) { margin-bottom: 0; padding-left: 1.4rem; }
.markdown blockquote { margin: 0.5rem 0 0; padding-left: 0.75rem; border-left: 2px solid var(--line); color: var(--faint); }
.markdown :not(pre) > code { padding: 0.1em 0.3em; border-radius: 4px; background: color-mix(in srgb, var(--line) 50%, transparent); }
.markdown pre { background: var(--panel); }
table { display: block; overflow-x: auto; border-collapse: collapse; }
th, td { padding: 0.2rem 0.7rem; border: 1px solid var(--line); text-align: left; overflow-wrap: normal; }
a { color: light-dark(#1d64b0, #7ab5f5); }
.child { margin: 0.3rem 0; }
.output { background: var(--panel); }
img { display: block; max-width: 100%; max-height: 26rem; margin: 0.4rem 0; }
`;
