/** Makes every field required, so that an optional field that only one type has counts as a difference. */
type Filled<Value> = Value extends (...args: never[]) => unknown
  ? Value
  : Value extends object
    ? { [Key in keyof Value]-?: Filled<Value[Key]> }
    : Value;

type Mutual<A, B> = [A, B] extends [B, A] ? true : false;

/** `true satisfies Agrees<Written, z.infer<typeof schema>>` compiles only while a written type matches its schema. */
export type Agrees<A, B> = Mutual<A, B> | Mutual<Filled<A>, Filled<B>> extends true ? true : false;
