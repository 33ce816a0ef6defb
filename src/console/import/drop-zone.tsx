import { Upload } from 'lucide-react';
import { type ReactNode, useEffectEvent, useLayoutEffect, useState } from 'react';
import { createDropSelection, type FileSelection } from './file-selection.ts';

interface DropZoneProps {
  enabled: boolean;
  onDrop(selection: FileSelection): void;
  children: ReactNode;
}

/** Calls `onDrop` for files that are dropped anywhere on the page. */
export function DropZone({ enabled, onDrop, children }: DropZoneProps) {
  const [isDragging, setIsDragging] = useState(false);
  const handleDragEvent = useEffectEvent((event: DragEvent) => {
    if (!enabled || !event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setIsDragging(
      event.type === 'dragover' || (event.type === 'dragleave' && event.relatedTarget !== null),
    );
    if (event.type === 'drop') onDrop(createDropSelection(event.dataTransfer));
  });
  useLayoutEffect(() => {
    const abortController = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(type, handleDragEvent, { signal: abortController.signal });
    }
    return () => abortController.abort();
  }, []);
  return (
    <div className="drop-zone">
      {children}
      {isDragging && (
        <div className="drop-target overlay strong">
          <Upload />
          Drop to import
        </div>
      )}
    </div>
  );
}
