const BRAND = Symbol.for("fairlead.errorClass");

/** Makes `instanceof` hold for the errors of another copy of this package too, as when a program has two versions of it. */
export function brandError(errorClass: abstract new (...args: never[]) => Error, name: string): void {
  Object.defineProperty(errorClass.prototype, BRAND, { value: name });
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      // A subclass inherits this method, and must not claim every error of its base.
      if (this !== errorClass) return Function.prototype[Symbol.hasInstance].call(this, value);
      return (value as { [BRAND]?: unknown } | null | undefined)?.[BRAND] === name;
    },
  });
}
