import logoUrl from './logo.svg';

export function Brand() {
  return (
    <div className="brand">
      <img src={logoUrl} alt="" width={22} height={22} />
      Skillgraph
    </div>
  );
}
