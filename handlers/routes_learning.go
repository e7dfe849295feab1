package handlers

func (s *server) learningRoutes() []route { return nil }
