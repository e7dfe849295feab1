package handlers

import (
	"github.com/gin-gonic/gin"
	"github.com/hibiken/asynqmon"
	"github.com/redis/go-redis/v9"

	"rankloop/internal/access"
)

const queuesPath = "/admin/queues"

// dashboardPolicy keeps asynqmon, which needs inline script and asks for web fonts, on this host.
const dashboardPolicy = "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"

// sharedRedis lends the server's connection to asynqmon.
type sharedRedis struct{ client redis.UniversalClient }

func (r sharedRedis) MakeRedisClient() any { return r.client }

// queueDashboard shows operators asynqmon, which has no login of its own.
func (s *server) queueDashboard() handler {
	dashboard := asynqmon.New(asynqmon.Options{RootPath: queuesPath, RedisConnOpt: sharedRedis{s.Redis}})
	return func(c *gin.Context, caller access.Caller) error {
		if err := caller.RequireOperator(); err != nil {
			return err
		}
		c.Header("Content-Security-Policy", dashboardPolicy)
		dashboard.ServeHTTP(c.Writer, c.Request)
		return nil
	}
}
