import { useEffect, useState } from 'react';
import { onChange } from '../database.js';

/** What `read` finds in the database, kept current. Undefined until the first read. */
export function useStored<Value>(read: () => Promise<Value>): Value | undefined {
  const [value, setValue] = useState<Value>();
  useEffect(() => {
    const refresh = () => void read().then(setValue);
    refresh();
    return onChange(refresh);
  }, [read]);
  return value;
}
