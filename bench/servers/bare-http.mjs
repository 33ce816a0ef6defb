// A bare node:http server that returns a prepared body for each path: the upper bound on throughput.
// Arguments: PORT FILE, where FILE contains a JSON object of response bodies by path.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const [port, file] = process.argv.slice(2);
const texts = Object.entries(JSON.parse(readFileSync(file, 'utf8')));
const bodies = new Map(texts.map(([path, text]) => [path, Buffer.from(text)]));

createServer((request, response) => {
  const body = bodies.get(request.url) ?? Buffer.alloc(0);
  request.resume().on('end', () => {
    response.writeHead(200, {
      'content-type': 'application/json',
      'content-length': body.length,
    });
    response.end(body);
  });
}).listen(Number(port), '127.0.0.1');
