export type { Entry, EntryOf, Update } from "./story/entries.ts";
export { Story, type StoryOptions } from "./story/story.ts";
