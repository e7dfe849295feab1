// Command load times HTTP requests for scripts/bench. It reads them as JSON Lines of {method, path, body}, and
// writes {seconds, milliseconds, replies} in the same order. Requests are serialised before the clock starts and
// sent on plain connections, so that the server keeps nearly all of a small machine.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const replyTimeout = 2 * time.Minute

type timings struct {
	Seconds      float64   `json:"seconds"`
	Milliseconds []float64 `json:"milliseconds"`
	Replies      []string  `json:"replies"`
}

func main() {
	address := flag.String("address", "", "the server's HOST:PORT")
	clients := flag.Int("clients", 1, "connections, each with one request in flight")
	flag.Parse()
	if err := run(context.Background(), os.Stdin, os.Stdout, *address, os.Getenv("RANKLOOP_API_KEY"), *clients); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, in io.Reader, out io.Writer, address, key string, clients int) error {
	requests, err := serialise(ctx, in, address, key)
	if err != nil {
		return err
	}
	result := timings{Milliseconds: make([]float64, len(requests)), Replies: make([]string, len(requests))}
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for range clients {
		group.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			replies := bufio.NewReaderSize(conn, 1<<16)
			for i := taken.Add(1) - 1; i < int64(len(requests)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				sent := time.Now()
				if result.Replies[i], err = exchange(conn, replies, requests[i]); err != nil {
					return fmt.Errorf("request %d: %w", i+1, err)
				}
				result.Milliseconds[i] = time.Since(sent).Seconds() * 1000
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	result.Seconds = time.Since(start).Seconds()
	return json.NewEncoder(out).Encode(result)
}

func serialise(ctx context.Context, in io.Reader, address, key string) ([][]byte, error) {
	var requests [][]byte
	for lines := json.NewDecoder(in); ; {
		var line struct {
			Method, Path string
			Body         *json.RawMessage
		}
		if err := lines.Decode(&line); errors.Is(err, io.EOF) {
			return requests, nil
		} else if err != nil {
			return nil, err
		}
		var body io.Reader
		if line.Body != nil {
			body = bytes.NewReader(*line.Body)
		}
		request, err := http.NewRequestWithContext(ctx, line.Method, "http://"+address+line.Path, body)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+key)
		request.Header.Set("Content-Type", "application/json")
		var wire bytes.Buffer
		if err := request.Write(&wire); err != nil {
			return nil, err
		}
		requests = append(requests, wire.Bytes())
	}
}

// exchange fails on any answer but a 2xx, since a refusal is quicker than the work.
func exchange(conn net.Conn, replies *bufio.Reader, request []byte) (string, error) {
	if err := conn.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return "", err
	}
	if _, err := conn.Write(request); err != nil {
		return "", err
	}
	response, err := http.ReadResponse(replies, nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s: %.300s", response.Status, body)
	}
	return string(body), err
}
