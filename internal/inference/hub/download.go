package hub

import (
	"cmp"
	"context"
	"crypto/sha1" // the hub names small files by their Git object id
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// stallLimit ends a download that receives nothing. A mirror may fetch a whole file before its first byte.
	stallLimit       = 5 * time.Minute
	progressInterval = 2 * time.Second
	megabyte         = 1_000_000
)

// download caches a file, or the fact that there is none. The caller holds the lock.
func (r *Repository) download(ctx context.Context, file string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(errors.New("the download stalled")) })
	defer stall.Stop()

	// The commit and the digest come from HEAD, as in the hub's own clients: mirrors may leave them off a GET.
	commit := r.commit()
	head, err := r.request(ctx, http.MethodHead, cmp.Or(commit, "main"), file)
	if err != nil {
		return err
	}
	_ = head.Body.Close()
	if head.StatusCode == http.StatusNotFound && commit != "" {
		return writeFile(filepath.Join(r.dir, ".no_exist", commit, file), "")
	}
	if head.StatusCode != http.StatusOK {
		return refusal(head)
	}
	digest := strings.Trim(strings.TrimPrefix(cmp.Or(firstHeader(head, "X-Linked-Etag"), head.Header.Get("ETag")), "W/"), `"`)
	if commit == "" {
		if commit = commitName.FindString(firstHeader(head, "X-Repo-Commit")); commit == "" {
			return errors.New("the hub named no commit")
		}
		if err := writeFile(filepath.Join(r.dir, "refs", "main"), commit); err != nil {
			return err
		}
	}

	reply, err := r.request(ctx, http.MethodGet, commit, file)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return refusal(reply)
	}
	meter := &meter{out: r.Progress, label: r.name, total: head.ContentLength, stall: stall}
	blob, err := r.storeBlob(io.TeeReader(reply.Body, meter), digest)
	if err != nil {
		return err
	}
	return link(blob, filepath.Join(r.dir, "snapshots", commit, file))
}

func (r *Repository) request(ctx context.Context, method, revision, file string) (*http.Response, error) {
	address := fmt.Sprintf("%s/%s/resolve/%s/%s", r.endpoint, r.name, revision, filepath.ToSlash(file))
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // keeps the length and the ETag those of the file
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token) // net/http drops it on a redirect to another host
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return reply, nil
}

func refusal(reply *http.Response) error {
	return fmt.Errorf("the hub answered %s; check the model's name, and HF_TOKEN if it is private", reply.Status)
}

// firstHeader reads a header from the earliest reply that has it: the hub describes a file, then redirects to storage.
func firstHeader(reply *http.Response, name string) (value string) {
	for ; reply != nil; reply = reply.Request.Response {
		value = cmp.Or(reply.Header.Get(name), value)
	}
	return value
}

// storeBlob gives a file its name only once it is whole, verified and on disk.
func (r *Repository) storeBlob(body io.Reader, digest string) (string, error) {
	part, err := create(filepath.Join(r.dir, "blobs", "rankloop.incomplete"))
	if err != nil {
		return "", err
	}
	defer func() { _, _ = part.Close(), os.Remove(part.Name()) }()
	size, err := io.Copy(part, body)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	if len(digest) == 2*sha1.Size {
		hash = sha1.New()
		_, _ = fmt.Fprintf(hash, "blob %d\x00", size)
	}
	if _, err := io.Copy(hash, io.NewSectionReader(part, 0, size)); err != nil {
		return "", err
	}
	if hex.EncodeToString(hash.Sum(nil)) != digest {
		return "", errors.New("the download does not match its digest")
	}
	if err := part.Sync(); err != nil {
		return "", err
	}
	blob := filepath.Join(r.dir, "blobs", digest)
	return blob, os.Rename(part.Name(), blob)
}

// link is relative, so that the cache can be moved or mounted.
func link(blob, path string) error {
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_ = os.Remove(path) // a link whose blob was deleted
	return os.Symlink(target, path)
}

func writeFile(path, content string) error {
	file, err := create(path)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// meter reports a download's progress, and holds off its stall timer.
type meter struct {
	out         io.Writer
	label       string
	done, total int64
	reported    time.Time
	stall       *time.Timer
}

func (m *meter) Write(p []byte) (int, error) {
	m.stall.Reset(stallLimit)
	m.done += int64(len(p))
	if m.total >= 5*megabyte && (m.done == m.total || time.Since(m.reported) >= progressInterval) {
		m.reported = time.Now()
		_, _ = fmt.Fprintf(m.out, "Downloading %s: %d of %d MB\n", m.label, m.done/megabyte, m.total/megabyte)
	}
	return len(p), nil
}
