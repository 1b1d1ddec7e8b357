import { expect, test } from "vitest";
import { withoutSecrets } from "../src/settings-files.ts";

const cleaned = (command: string) => withoutSecrets({ hooks: [{ command }] });

test.each([
  [`Bash(curl -H "Authorization: Bearer hunter2" x.test)`, `Bash(curl -H "Authorization: Bearer hidden" x.test)`],
  ["curl -H 'X-Api-Key: hunter2' x.test", "curl -H 'X-Api-Key: hidden' x.test"],
  [`SHOP_TOKEN="hunter2" notify --password hunter2`, `SHOP_TOKEN="hidden" notify --password hidden`],
  ["curl https://chat.test/hooks/T01/a1B2c3D4e5F6g7H8i9J0kLmN", "curl https://chat.test/hooks/T01/hidden"],
  ["psql postgres://me:hunter2@db.test/app?password=hunter2", "psql postgres://db.test/app?password=hidden"],
])("a credential that is spelt out stays outside: %s", (given, expected) => {
  expect(cleaned(given)).toEqual({ hooks: [{ command: expected }] });
});

test.each([
  "/nix/store/a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6-jq/bin/jq --sort-keys .tool_input",
  'notify --token "$SHOP_TOKEN" --title finished',
  "mcp__shop__getV2OrdersByCustomerId",
  "claude-sonnet-4-5-20250929",
  "Read(./secrets/**)",
])("other text stays as it is: %s", (command) => {
  expect(cleaned(command)).toEqual({ hooks: [{ command }] });
});
