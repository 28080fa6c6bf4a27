import { newThreadId } from 'agui-local/client';
import { useEffect, useState } from 'react';
import { STORAGE_NAME } from '../database.js';

/** A reloaded tab keeps its own thread, and a new tab opens the one that was last opened anywhere. */
export function useCurrentThread(): [string, (threadId: string) => void] {
  const [threadId, open] = useState(
    () => sessionStorage.getItem(STORAGE_NAME) ?? localStorage.getItem(STORAGE_NAME) ?? newThreadId(),
  );
  useEffect(() => {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(STORAGE_NAME, threadId);
  }, [threadId]);
  return [threadId, open];
}
