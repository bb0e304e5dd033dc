"""Kernels with a custom main-loop schedule (CMS), and the ScheduleInfo form."""
