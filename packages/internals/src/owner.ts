/** What the id of a session's or a task's owner must be. */
export const OWNER = {
  pattern: /^[^\p{Cc}\p{Cs}]{1,200}$/u,
  rule: "must have 1 to 200 characters, none of them a control character",
} as const;
