import { HOLDING_CHECKS } from "./contract/holding.ts";
import { READING_CHECKS } from "./contract/reading.ts";
import { WRITING_CHECKS } from "./contract/writing.ts";
import type { Store } from "./store.ts";

export interface StoreCheck {
  name: string;
  /**
   * Rejects if the store breaks the contract. Give each run new, empty storage: every call of `connect` opens one
   * more store on it, as another process would. The check closes what it opened.
   */
  run(connect: () => Store | Promise<Store>): Promise<void>;
}

/** What every store must do, for any test runner. */
export const storeContract: readonly StoreCheck[] = Object.entries({
  ...WRITING_CHECKS,
  ...HOLDING_CHECKS,
  ...READING_CHECKS,
}).map(([name, check]) => ({
  name,
  async run(connect) {
    const stores: Store[] = [];
    try {
      stores.push(await connect());
      stores.push(await connect());
      await check(...(stores as [Store, Store]));
    } finally {
      await Promise.all(stores.map((store) => store.close()));
    }
  },
}));
