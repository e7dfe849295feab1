package handlers

func (s *server) feedbackRoutes() []route { return nil }
