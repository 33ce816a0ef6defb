/** Converts texts to vectors, with the local model or with an endpoint. */
export interface EmbeddingModel {
  /** Differs between models whose vectors differ. It is part of the key of a stored embedding. */
  readonly id: string;
  /** The maximum number of texts for one call of `embedTexts`. */
  readonly batchSize: number;
  /** Returns one vector for each of `texts`. `isInteractive` means that a request is waiting. */
  embedTexts(texts: readonly string[], isInteractive: boolean): Promise<Float32Array[]>;
  close(): void;
}
