/** A spread would freeze getters, and lose a class's methods and private fields. */
export function overriding<Target extends object>(target: Target, overrides: Partial<Target>): Target {
  // The proxy stands on `overrides`, because one on a frozen target could not give other values than the target's.
  return new Proxy(overrides as Target, {
    get(own, key) {
      const value = Reflect.get(Object.hasOwn(own, key) ? own : target, key);
      return typeof value === 'function' ? value.bind(target) : value;
    },
    has: (_, key) => key in target,
    ownKeys: () => Reflect.ownKeys(target),
    getOwnPropertyDescriptor(_, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(target, key);
      return descriptor && { ...descriptor, configurable: true };
    },
  });
}
