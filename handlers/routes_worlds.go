package handlers

func (s *server) worldRoutes() []route { return nil }
