package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisTimeout is short because nothing that a caller waits for needs Redis.
const redisTimeout = time.Second

// The parser's own messages may quote a password.
var errRedisURL = errors.New("REDIS_URL is not a Redis URL, such as redis://host:6379/0 or, for Sentinel, redis://host:26379/0?master_name=name&addr=host2:26379")

func init() { redis.SetLogger(redisLogger{}) }

func openRedis(address string) (redis.UniversalClient, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, errRedisURL
	}
	if parsed.Query().Has("master_name") {
		options, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, errRedisURL
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		options.DialTimeout = cmp.Or(options.DialTimeout, redisTimeout)
		return redis.NewFailoverClient(options), nil
	}
	options, err := redis.ParseURL(address)
	if err != nil {
		return nil, errRedisURL
	}
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	options.DialTimeout = cmp.Or(options.DialTimeout, redisTimeout)
	return redis.NewClient(options), nil
}

// redisLogger quiets the client, whose callers log what an outage costs them.
type redisLogger struct{}

func (redisLogger) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}
