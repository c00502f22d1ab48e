export declare function cookies(): Promise<Map<string, { value: string }>>;
